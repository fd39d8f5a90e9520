from .discovery import read as read
from .discovery import read_all as read_all
from .geometry import CATALOGUE as CATALOGUE
from .geometry import Geometry as Geometry
from .history import History as History
from .options import ReadOptions as ReadOptions
from .recording import Recording as Recording
from .simulator import simulate as simulate
