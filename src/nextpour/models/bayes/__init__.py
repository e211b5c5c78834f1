"""The default algorithm: a hierarchical model of ratings in time, fitted by Gibbs sampling."""
