"""Explainable similarity of two words, terms or short sentences. Needs no scikit-learn."""

from termwise.similarity.measures.corpus import corpus_lsa
from termwise.similarity.measuring import MEASURES, measure
from termwise.similarity.model import SimilarityModel

__all__ = ["MEASURES", "SimilarityModel", "corpus_lsa", "measure"]
