// The list of lessons, and the step that is being taken.

import { useEffect, useState } from "preact/hooks";
import { LESSONS, sceneOfLesson, stepOf, type Verdict } from "../model/lessons.ts";
import type { Scene } from "../model/scene.ts";
import { ask, useLab } from "./lab.ts";

export function LessonList() {
  const { scene, show } = useLab();
  return (
    <nav class="lessons" aria-label="Lessons">
      <span>Lessons</span>
      {LESSONS.map(({ id, title }) => (
        <button
          type="button"
          aria-current={scene.lesson?.id === id}
          onClick={() => show(sceneOfLesson({ id, step: 1, guess: null }))}
        >
          {title}
        </button>
      ))}
    </nav>
  );
}

export function LessonCard({ place }: { place: NonNullable<Scene["lesson"]> }) {
  const { show, change, complain } = useLab();
  const { lesson, step } = stepOf(place);
  const { id, guess } = place;
  const [verdict, setVerdict] = useState<Verdict | null>(null);
  useEffect(() => {
    setVerdict(null);
    if (guess === null) return undefined;
    let stop = () => {};
    // After the view has asked for its scene, so that the run comes before its verdict.
    const timer = setTimeout(() => {
      stop = ask({ kind: "judge", lesson: id, step: place.step }, (answer) => {
        if ("verdict" in answer) setVerdict(answer.verdict);
        if ("error" in answer) complain(`The lesson stopped: ${answer.error}`);
      });
    });
    return () => {
      clearTimeout(timer);
      stop();
    };
  }, [id, place.step, guess]);

  const nextLesson = LESSONS[LESSONS.indexOf(lesson) + 1];
  const isLast = place.step === lesson.steps.length;
  const next = isLast ? nextLesson && { id: nextLesson.id, step: 1 } : { id, step: place.step + 1 };
  const known = guess === null ? null : verdict;
  const markOf = (number: number) =>
    number === known?.right ? "right" : known && number === guess ? "wrong" : "";
  return (
    <section class="lesson" aria-label="Lesson">
      <div class="card-head">
        <h2>
          {lesson.title}{" "}
          <small>
            step {place.step} of {lesson.steps.length}
          </small>
        </h2>
        <button
          type="button"
          class="quiet"
          onClick={() => change((scene) => ({ ...scene, lesson: null }))}
        >
          Leave the lesson
        </button>
      </div>
      <p class="question">{step.question}</p>
      <div class="choices" role="group" aria-label="Your prediction">
        {step.choices.map((choice, number) => (
          <button
            type="button"
            class={markOf(number)}
            aria-pressed={number === guess}
            aria-disabled={guess !== null}
            onClick={() => guess === null && show(sceneOfLesson({ ...place, guess: number }), true)}
          >
            {choice}
          </button>
        ))}
      </div>
      <p role="status">
        {guess === null && <span class="note">Make your prediction, and the lab will run it.</span>}
        {guess !== null && known === null && <span class="note">Running…</span>}
        {known && (
          <>
            <b>
              {known.right === guess
                ? "You were right."
                : `The answer: ${step.choices[known.right]}.`}
            </b>{" "}
            {known.text}
          </>
        )}
      </p>
      {known && next && (
        <button
          type="button"
          class="primary"
          onClick={() => show(sceneOfLesson({ ...next, guess: null }))}
        >
          {isLast ? `Next lesson: ${nextLesson!.title}` : "Next step"}
        </button>
      )}
    </section>
  );
}
