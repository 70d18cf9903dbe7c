"""Problems as integer programmes, in the LP, MPS and OPB formats."""
