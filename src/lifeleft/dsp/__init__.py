"""Signal processing: arrays in, arrays out. Time is the last axis; leading axes are a batch."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
