"""Serve a classifier over HTTP.

pip install fastapi uvicorn
python examples/serve.py classifier/
curl localhost:8000/predict -H 'content-type: application/json' -d '{"texts": ["A fine film."]}'
"""

import argparse

import uvicorn
from fastapi import FastAPI, HTTPException
from pydantic import BaseModel, Field

import gemel

MOST_TEXTS = 1000  # keeps one request from holding a worker for long


class Question(BaseModel):
    texts: list[str] = Field(min_length=1, max_length=MOST_TEXTS)


class Answer(BaseModel):
    """An empty text has no prediction."""

    prediction: str | int | None = None
    confidence: float | None = None


def create_app(folder: str) -> FastAPI:
    classifier = gemel.load(folder)  # loaded once; predicting changes nothing, so threads can share it
    app = FastAPI(title="gemel classifier")

    @app.post("/predict")
    def predict(question: Question) -> list[Answer]:
        try:
            predictions = classifier.predict(question.texts).tolist()
            confidences = classifier.confidence(question.texts)  # low for a text unlike the labelled ones
        except gemel.GemelError as error:
            raise HTTPException(422, str(error)) from error
        return [
            Answer(prediction=prediction, confidence=confidence) if text.strip() else Answer()
            for text, prediction, confidence in zip(question.texts, predictions, confidences, strict=True)
        ]

    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve a classifier over HTTP.")
    parser.add_argument("classifier", help="a folder that gemel fit wrote")
    parser.add_argument("--port", type=int, default=8000)
    arguments = parser.parse_args()
    uvicorn.run(create_app(arguments.classifier), host="127.0.0.1", port=arguments.port)
