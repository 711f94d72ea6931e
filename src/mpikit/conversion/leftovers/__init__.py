"""What a conversion cannot express is kept in an annotation, and comes back on the way back."""
