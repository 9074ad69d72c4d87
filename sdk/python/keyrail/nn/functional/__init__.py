"""The functions of neural networks, with the names and defaults of torch.nn.functional."""

from ._activations import *  # noqa: F403
from ._dropout import *  # noqa: F403
from ._embedding import *  # noqa: F403
from ._images import *  # noqa: F403
from ._layers import *  # noqa: F403
from ._losses import *  # noqa: F403
from ._pooling import *  # noqa: F403
