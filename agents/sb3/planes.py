"""A convolutional features extractor for boards, which are too small for SB3's own."""

from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from icegames.envs.common.validation import positive, require


class PlanesExtractor(BaseFeaturesExtractor):
    """For `CnnPolicy` on the "planes" view: `policy_kwargs={"features_extractor_class": ...}`.

    Args:
        observation_space: `[channels, rows, columns]`.
        features_dim: The size of its output.
        width: The channels of each 3x3 convolution, which keeps the board's size.
        depth: How many of those there are.
    """

    def __init__(
        self,
        observation_space: spaces.Box,
        features_dim: int = 128,
        width: int = 16,
        depth: int = 2,
    ) -> None:
        shape = observation_space.shape or ()
        require(len(shape) == 3, f"PlanesExtractor needs view='planes'; got the shape {shape}.")
        super().__init__(observation_space, features_dim)
        # Most planes hold one number, so a cheap layer mixes them first.
        layers: list[nn.Module] = [nn.Conv2d(shape[0], positive("width", width, 1024), 1)]
        for _ in range(positive("depth", depth, 64)):
            layers += [nn.Conv2d(width, width, 3, padding=1), nn.ReLU()]
        head = nn.Linear(width * shape[1] * shape[2], features_dim)
        self.layers = nn.Sequential(*layers, nn.Flatten(), head, nn.ReLU())

    def forward(self, observations: Tensor) -> Tensor:
        features: Tensor = self.layers(observations)
        return features
