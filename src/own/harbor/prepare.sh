copy_to /app/ .
if [ -f prepare_data.py ]; then
  python prepare_data.py
  rm -f prepare_data.py
fi
