"""The main job: scoring drives in resumable pieces, on one machine or a cluster, or live."""
