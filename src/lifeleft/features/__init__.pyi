from .extraction import Measurements as Measurements
from .extraction import measure as measure
from .sets import AmplitudeFeatures as AmplitudeFeatures
from .sets import CustomFeatures as CustomFeatures
from .sets import EntropyFeatures as EntropyFeatures
from .sets import FeatureSet as FeatureSet
from .sets import MixedFeatures as MixedFeatures
