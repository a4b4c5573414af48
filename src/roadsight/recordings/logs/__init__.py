"""Driving logs: frames with the steer and throttle that went with them."""
