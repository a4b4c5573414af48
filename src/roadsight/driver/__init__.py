"""Networks that predict steer and throttle from video, and their training."""
