"""Images and sounds in the PyTorch engine. A sound is the one-channel image of its spectrogram.

Pixels are `(batch, channels, height, width)`, from 0 for black to 1 for white.
"""
