FROM python:3.11-slim
RUN pip install pytest
WORKDIR /app
COPY prepare_data.py .
RUN python prepare_data.py && rm prepare_data.py
