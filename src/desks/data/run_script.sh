python - <<'END_OF_SCRIPT'
{script}END_OF_SCRIPT
