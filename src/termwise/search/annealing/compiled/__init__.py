"""The compiled loop. Only an edit here, or in the engine, forces a recompilation."""
