"""Operations on a job in a template, which is one job for each choice of its branches."""
