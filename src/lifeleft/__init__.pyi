from . import dsp as dsp
