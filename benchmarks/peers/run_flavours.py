"""Text to families with scikit-learn and igraph: REVIEWS.parquet RESULT.npz"""

import random
import sys

import igraph
import numpy as np
import polars as pl
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

reviews = pl.read_parquet(sys.argv[1], columns=["beer", "text"])
texts = reviews.group_by("beer").agg(pl.col("text").str.join(" ")).sort("beer")["text"]
weigher = TfidfVectorizer(sublinear_tf=True, min_df=5, max_df=0.5, dtype=np.float32)
vectors = normalize(TruncatedSVD(100, random_state=0).fit_transform(weigher.fit_transform(texts)))
# On unit vectors the Euclidean search finds the cosine neighbours, and is the quicker one.
nearest = NearestNeighbors(n_neighbors=10).fit(vectors).kneighbors(return_distance=False)
links = np.column_stack([np.repeat(np.arange(len(texts)), 10), nearest.ravel()])
random.seed(0)
families = igraph.Graph(len(texts), links.tolist()).simplify().community_multilevel()
np.savez(sys.argv[2], family=families.membership, nearest=nearest)
