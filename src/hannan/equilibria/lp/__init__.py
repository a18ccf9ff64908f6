"""Linear programming: the simplex method, an interior-point method and HiGHS."""
