"""Occlusion maps: which regions of a window an output depends on."""
