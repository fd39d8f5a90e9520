from . import metrics as metrics
from .experiments import EXPERIMENTS as EXPERIMENTS
from .findings import Findings as Findings
from .holdout import Evaluation as Evaluation
from .holdout import evaluate as evaluate
