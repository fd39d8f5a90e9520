from .isomap import Isomap as Isomap
from .kfcm import KFCM as KFCM
from .kfcm import first_prediction_time as first_prediction_time
from .kfcm import piecewise_labels as piecewise_labels
from .lle import LLE as LLE
from .selection import TrendSelector as TrendSelector
from .selection import monotonicity as monotonicity
from .selection import time_correlation as time_correlation
