"""Surprise's algorithms, by class name. It has no way to use a second core."""

import surprise

from benchmarks.peers.handoff import serve


def fit(train, model, **settings):
    reader = surprise.Reader(rating_scale=(train["rating"].min(), train["rating"].max()))
    rows = surprise.Dataset.load_from_df(train["user", "beer", "rating"].to_pandas(), reader)
    fitted = getattr(surprise, model)(verbose=False, **settings).fit(rows.build_full_trainset())
    return lambda pairs: [fitted.predict(*pair).est for pair in pairs["user", "beer"].iter_rows()]


if __name__ == "__main__":
    serve(fit)
