from .errors import InputError as InputError
from .errors import KpreduceError as KpreduceError
from .version import __version__ as __version__
