"""Messages from worker to worker, which the driver never sees."""

from concurrent.futures import Future
from copy import deepcopy
from typing import Any

from nextpour.cluster.connection import ClusterError, ray

THREAD = "mail"  # on which an actor receives, while its main thread waits
LOSSES = ray.exceptions.RayActorError, ray.exceptions.ObjectLostError


class LostMessageError(ClusterError):
    """A worker found, before the driver did, that another is gone. It is shown on the last try."""


class Mailbox:
    """An actor that exchanges items with the others of its group, round by round."""

    def __init__(self) -> None:
        # By round and sender, since a short message can overtake a long one.
        self.received: dict[tuple[int, int], Future[Any]] = {}
        self.round = 0

    def meet(self, rank: int, actors: list[Any]) -> None:
        self.rank, self.actors = rank, actors

    @ray.method(concurrency_group=THREAD)  # type: ignore[untyped-decorator]
    def receive(self, number: int, sender: int, item: Any) -> None:
        self.received.setdefault((number, sender), Future()).set_result(item)

    def all_to_all(self, items: list[Any]) -> list[Any]:
        """Send each actor its item, and return those sent to this one."""
        self.round += 1
        # Each starts with its neighbour, so that they do not all send to one node at once.
        others = [*range(self.rank + 1, len(items)), *range(self.rank)]
        sent = [
            self.actors[rank].receive.remote(self.round, self.rank, items[rank]) for rank in others
        ]
        try:
            ray.get(sent)  # so that a lost message is an error here, and not an endless wait there
        except LOSSES:
            raise LostMessageError(
                "The cluster keeps losing workers. "
                "Check its nodes' memory and logs, and run this again."
            ) from None
        found = list(items)
        for rank in others:
            item = self.received.setdefault((self.round, rank), Future()).result()
            found[rank] = deepcopy(item)  # Ray's own copy is read-only
            del self.received[self.round, rank]
        return found
