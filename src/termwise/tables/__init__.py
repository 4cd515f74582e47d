"""Files, frames and arrays in; named columns out."""
