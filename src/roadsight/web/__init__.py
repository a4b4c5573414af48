"""What every page that roadsight serves shares: listening, guarding and sending files."""
