"""Making faces and number plates unreadable."""
