"""WordNet, MeSH, OBO ontologies and child,parent tables, behind one indexed `Taxonomy`."""

from termwise.similarity.taxonomy.opening import Location, open_taxonomy, source_files
from termwise.similarity.taxonomy.taxonomy import Taxonomy

__all__ = ["Location", "Taxonomy", "open_taxonomy", "source_files"]
