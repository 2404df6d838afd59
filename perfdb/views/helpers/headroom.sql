-- The time above the least that is possible; unknown if that is.
CREATE MACRO _derived.headroom(taken, least_possible) AS
CASE WHEN taken >= least_possible THEN taken - least_possible WHEN taken < least_possible THEN 0 END;
