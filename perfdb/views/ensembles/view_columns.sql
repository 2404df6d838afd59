-- The columns of each public view, as a constant map. The installer fills it in once the views exist.
CREATE MACRO _derived.view_columns() AS map([], []);
