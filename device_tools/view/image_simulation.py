"""A live simulation of an image that the user names, in a project's circuit."""

from device_tools.simulate.live import LiveSimulation
from device_tools.simulate.prepare import Prepared


class ImageSimulation(LiveSimulation):
    """It keeps no fingerprints of the sources, since the view watches the files itself."""

    def __init__(self, prepared: Prepared) -> None:
        self.prepared, self.device, self.fault = prepared, prepared.start(), None

    def changed_sources(self) -> list[str]:
        raise NotImplementedError
