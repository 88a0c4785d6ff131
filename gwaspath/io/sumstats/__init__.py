"""Files of GWAS summary statistics: their tables, the meaning of their columns, and their rows."""
