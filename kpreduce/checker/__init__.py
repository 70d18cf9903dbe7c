"""Certificate checking. It calls no solver and shares no search code."""
