"""The default features: a small frozen backbone, the road users it sees, and motion."""
