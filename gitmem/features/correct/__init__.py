"""`correct`: a wrong fact put right, or taken out, wherever it stands."""
