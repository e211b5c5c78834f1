"""A list for each of a site's users, as they stand now."""

from datetime import datetime

import numpy as np
import polars as pl

from nextpour.errors import NotFoundError
from nextpour.picks.choose import By, check_by
from nextpour.picks.everyone import recommend_to_users
from nextpour.picks.filters import Filters
from nextpour.picks.ranking import day_of, recommend
from nextpour.picks.stock import Stock
from nextpour.reading.tables import BEER_SCHEMA, NO_HINTS
from nextpour.site.served import ServedModel

_COLUMNS = {"user": pl.String, "position": pl.Int64, **BEER_SCHEMA, "predicted": pl.Float64}


def lists_for(
    served: ServedModel,
    users: list[str] | None,
    stock: Stock,
    at: datetime,
    top: int,
    filters: Filters,
    by: By,
    repeats: bool,
    reasons: bool,
) -> pl.DataFrame:
    """For `users` in their order, or else for everyone.

    Those whom the model knows are ranked in batches, and each who has changed as a newcomer is.
    """
    model, changed = served.catalogue().model(), served.ratings.changed_users()
    check_by(by, model)
    schema = _COLUMNS | ({"reasons": pl.List(pl.String)} if reasons and by == "choice" else {})
    if users is not None:
        for user in users:
            served.ratings.revision(user)  # which refuses an unknown one
        changed = sorted(set(changed) & set(users))
    parts: list[pl.DataFrame] = []
    if model:
        batched = ~model.users.is_in([*changed, *served.ratings.deleted_in_model()])
        batched &= users is None or model.users.is_in(users)
        positions = np.flatnonzero(batched.to_numpy()).astype(np.int32)
        parts += recommend_to_users(
            model, positions, stock, day_of(at), top, filters, by, repeats, reasons
        )
    rows = []
    for user in changed:
        try:
            drinker = served.drinker(None, user, NO_HINTS, public=False)[0]
        except NotFoundError:  # deleted meanwhile
            continue
        own = stock.for_user(model, user)
        picks = recommend(drinker, own, at=at, top=top, filters=filters, by=by, repeats=repeats)
        rows += [{"user": user, **pick._asdict()} for pick in picks.rows]
    own_rows = [[row[name] for name in schema] for row in rows]
    table = pl.concat([*parts, pl.DataFrame(own_rows, schema, orient="row")])
    return table.sort(pl.col("user").cast(pl.Enum(users)), "position") if users else table
