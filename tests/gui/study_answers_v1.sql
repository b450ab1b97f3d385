-- Format 1 of answers.sqlite, which every later release must open. Never edit it. The answers are simulated.
PRAGMA user_version = 1;
CREATE TABLE study (design TEXT NOT NULL);
CREATE TABLE participants (
    number INTEGER PRIMARY KEY, code TEXT NOT NULL UNIQUE, ticket TEXT NOT NULL UNIQUE, expertise TEXT NOT NULL);
CREATE TABLE trials (
    participant INTEGER NOT NULL REFERENCES participants, number INTEGER NOT NULL,
    stimulus TEXT NOT NULL, conditions TEXT NOT NULL, choice TEXT,
    confidence INTEGER CHECK (confidence BETWEEN 1 AND 5),
    PRIMARY KEY (participant, number), CHECK ((choice IS NULL) = (confidence IS NULL)));
INSERT INTO study VALUES ('[["random", "shapley", "speed"], ["take0", "take1"], 2]');
INSERT INTO participants VALUES (1, 'simulated-1', 'simulated-ticket', 'novice');
INSERT INTO trials VALUES (1, 1, 'take1', 'speed random shapley', 'random', 2);
INSERT INTO trials VALUES (1, 2, 'take0', 'shapley speed random', NULL, NULL);
