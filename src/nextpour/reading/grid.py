# FORWARD
from nextpour.progress import log
from nextpour.reading.tables import Omissions


class Tally(Omissions):
    def report(self, label: str) -> None:
        for note in self.notes(label):
            log.warning("%s", note)
