# Runs a task's tests on a copy of /app, so that nothing which the agent left there loads by itself.
# SHIPPED has the hashes of the conftest.py files that the task itself put in /app.

while IFS= read -r -d '' file; do
  hash=$(sha256sum <"$file")
  [[ -n $hash && $SHIPPED == *"${hash%% *}"* ]] || rm -f "$file"
done < <(find /app -name conftest.py -print0)

# See verifier_start.py.
export PYTHONSAFEPATH=1 SANDBOX_VERIFIER_PATH=$PYTHONPATH
unset PYTHONPATH
find /app -name __pycache__ -prune -exec rm -rf {} +

if [ -n "$PYTEST_CONFIG" ]; then
  export PYTEST_ADDOPTS="-c $PYTEST_CONFIG --rootdir=/tests -p no:cacheprovider $PYTEST_ADDOPTS"
fi
