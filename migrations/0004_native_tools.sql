-- Whether the reset asked for the tools as function schemas. NULL means that it did not.
ALTER TABLE episodes ADD COLUMN native_tools INTEGER;
