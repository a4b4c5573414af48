"""Finding out what the outputs of a video model rest on."""
