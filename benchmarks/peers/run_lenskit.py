"""LensKit's scorers, by class name, through its own batch prediction."""

import os

from lenskit import als, batch, knn
from lenskit.data import ItemListCollection, from_interactions_df
from lenskit.pipeline import predict_pipeline

from benchmarks.peers.handoff import serve

_NAMES = {"user": "user_id", "beer": "item_id"}


def fit(train, model, workers=None, **settings):
    scorer = getattr(als if hasattr(als, model) else knn, model)(**settings)
    pipeline = predict_pipeline(scorer)
    pipeline.train(from_interactions_df(train["user", "beer", "rating"].rename(_NAMES).to_pandas()))

    def predict(pairs):
        asked = pairs["user", "beer"].rename(_NAMES).to_pandas()
        lists = ItemListCollection.from_df(asked.drop_duplicates(), "user_id")
        found = batch.predict(pipeline, lists, n_jobs=workers or os.process_cpu_count()).to_df()
        return asked.merge(found, on=list(asked), how="left")["score"]

    return predict


if __name__ == "__main__":
    serve(fit)
