-- A launch's id, which needs no look-up: a file holds fewer than ten million launches.
CREATE MACRO _derived.launch_id(file_id, ordinal) AS file_id * 10000000 + ordinal;
