cat > {path} <<'END_OF_NOTEBOOK'
{notebook}END_OF_NOTEBOOK
