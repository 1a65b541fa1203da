# The report explains these words where they appear, and docs/glossary.md is made from them.
# `also` lists other forms of a term. Plurals in -s and a capital first letter need no entry.
Curves and forks:
  - term: answer curve
    meaning: At each step of a completion, the chance of each final answer if the text so far is kept and the model samples the rest. It starts at what the model answers in general, and ends at this completion's own answer.
  - term: base completion
    meaning: The completion along which an answer curve is sampled. It is the greedy one, a sampled one, or a text of your own. Only the greedy one has swaps.
  - term: step
    meaning: A place in a completion, counted in the tokens before it. A curve has a step at every token, or only at the start of every sentence.
  - term: fork
    meaning: A step at which sampling confirms that another token, or another sentence, leads to other answers. Giving no answer more often does not make one. The chess study samples nothing, and goes by significant swaps.
  - term: size of a fork
    also: [median size]
    meaning: The total variation between the answers that follow its two sides, among the samples that give one. At 0.3, three in ten of them would have to change their answer for the sides to agree.
  - term: confirmed
    also: [confirm]
    meaning: Shown by samples to differ by more than chance, allowing for the many steps that are tried. Few samples confirm only large differences, so a step that is not confirmed may still matter.
  - term: settled
    meaning: An answer is settled from the step after which its curve stays at 0.9 or more.
  - term: flip
    meaning: A swap after which the greedy answer to a question is another one. That compares one text with one text, so it is often chance. It is a fork only if sampling confirms it.
  - term: total variation
    meaning: The distance between two distributions, from 0 if they are equal to 1 if they share no outcome.
Swaps:
  - term: greedy
    meaning: The greedy completion is the text that a model writes when it always takes its likeliest next token.
  - term: runner-up
    also: [p2, p1]
    meaning: The second likeliest token at a step. Its probability is p2, and that of the greedy token is p1.
  - term: swap
    also: [swapped]
    meaning: Putting the runner-up in the place of one greedy token, and letting the model finish from there.
  - term: branch
    also: [branches]
    meaning: The completion that follows a swap.
  - term: significant swap
    also: [significant point]
    meaning: The chess paper's word for a swap after which the model gives another move. On questions it is called a flip. A swap whose answers cannot be compared counts in no rate. The word has nothing to do with a p-value here.
  - term: point
    also: [branch point]
    meaning: A significant swap or a flip whose q is used in the claims and the plots.
  - term: parsed
    meaning: A parsed answer is read from the text that the model wrote by itself.
  - term: forced
    also: [forced move, forced answer]
    meaning: When a text is cut off or marks no clear answer, a cue that asks for the answer is appended and the model goes on. It may then write only a legal move, a number or an option's letter, if one of those is asked for. This is not a forced move in the chess player's sense.
  - term: noise floor
    meaning: How often the answer changes when a completion is resumed with no swap, through rounding alone.
Geometry:
  - term: z
    also: [v1, v2, "span(z, v1, v2)"]
    meaning: z is the model's last hidden state, from which it scores the next token. v1 and v2 are the embeddings of the greedy token and the runner-up. Their span is the three-dimensional space that holds all three.
  - term: "y"
    also: [residual, Δy]
    meaning: The residual, which is the hidden state after the layer that the probes read. A swap has a greedy y and a branch y, one for each token fed in, and Δy is their difference.
  - term: charge
    also: [charge mode, frozen, varying]
    meaning: 4·p1·p2, which is 1 when the model is torn evenly between two tokens and near 0 when it is sure. The source does not say whether the charge is differentiated along with the rest, so both modes are computed. Frozen, which does not differentiate it, is the default; the other is varying.
  - term: blurriness
    also: [blurrier]
    meaning: The charge times the volume that z, v1 and v2 span. It is large where the model hesitates between two unlike tokens.
  - term: holonomy
    also: [Hy]
    meaning: A tiny rotation H, computed from z, v1, v2 and the charge. It is what a vector would undergo if it were carried round a small loop, under the curvature that the chess paper defines. Hy is the rotated residual.
  - term: q
    also: [Δq]
    meaning: Hy − y, the direction in which the holonomy moves the residual. A swap has a greedy q and a branch q, and Δq is their difference. The paper's central claim is that q points at the model's picture of the board.
  - term: coupling
    also: [couples, coupled]
    meaning: The absolute cosine between q and a probe's direction, from 0 for unrelated to 1 for parallel.
  - term: principal component
    also: [two components]
    meaning: A direction along which a set of vectors varies most. The more of their variance two components hold, the closer the vectors lie to one plane.
  - term: ear
    meaning: One of two rays of long vectors that stick out from zero when q is plotted on its first two principal components. The paper finds them in its models; another model may have none.
  - term: line point
    meaning: A point on one of two straight streaks, one greedy and one branch, that the paper finds in q's first three principal components.
  - term: token pair
    meaning: The greedy token and the runner-up of a swap. Many swaps share one pair, such as " the" and " a".
  - term: redrawn
    meaning: The redrawn plot is that of q again, after each point has taken its hidden states from another game or question with the same token pair. If it matches, the tokens draw the picture.
  - term: ablation
    also: [other rotation]
    meaning: Another rotation put in the holonomy's place, to see whether a pattern needs the holonomy at all.
Chess:
  - term: probe
    meaning: A linear classifier that reads one fact from a vector of the model's, such as a knight on f3 or a first letter P. Its weights are also used as a direction.
  - term: active
    also: [bulk]
    meaning: A board probe is active if its piece really stands on its square in this position. The other probes are the bulk.
  - term: negatives
    also: [departed, matched negatives]
    meaning: The positions without the piece that a probe must tell from those with it. Random ones are any; matched ones are at the same ply; in departed ones the piece came to the square and has left.
  - term: ply
    also: [plies]
    meaning: One move by one side.
  - term: centipawn
    meaning: A hundredth of a pawn, the unit in which the chess engine Stockfish scores a position. A mate counts as 10,000.
  - term: evaluation shift
    meaning: How far Stockfish's score of the branch's move is from that of the greedy move.
Spelling:
  - term: all-Roman
    meaning: An all-Roman token has only the letters A to Z, in either case, after at most one leading space.
  - term: pushback
    also: [k, pushed back]
    meaning: Moving a token's embedding against its first-letter probe, by k times its component along that probe. k = 1 removes the component, k = 2 mirrors it, and a larger k goes further.
  - term: first switch
    also: [first switches, first-switch, switch point]
    meaning: The least k at which a right first letter turns into a wrong one.
  - term: class gap
    meaning: The distance along a letter's probe from the mean of the other tokens to the mean of those that begin with it. Unlike k, it gives an edit's size in a way that does not depend on the probe's bias.
  - term: decision boundary
    meaning: Where a probe's output is zero, so that it says neither yes nor no.
  - term: cosine rule
    also: [logit rule]
    meaning: Reading a token's first letter as the probe with the greatest cosine to its embedding, once each probe's bias is folded into its weights. The logit rule takes the probe with the greatest output instead.
  - term: centroid
    also: [near-centroid]
    meaning: The mean of all token embeddings.
  - term: glitch
    also: [glitch token]
    meaning: A glitch token was hardly seen in training, so that the model cannot repeat or define it.
  - term: stock theme
    also: [stock definition]
    meaning: One of six vague definitions that GPT-J falls back on for an embedding that has lost its meaning, such as being a member of a group.
  - term: LEACE
    meaning: A method that erases all linear information about a concept from vectors, while moving them as little as possible.
Verdicts:
  - term: bar
    meaning: What a claim's measure has to reach for the claim to hold.
  - term: control
    meaning: A duller explanation that could give the same number, measured on the same data. A claim holds only if it beats every tested control.
  - term: margin
    meaning: The least lead over a bar or a control that would matter. A claim holds if its leads are shown to be larger, and is contradicted if its pattern's is shown to be smaller.
  - term: held-out
    also: [held out]
    meaning: Left out of training, so that a score on it is not a matter of memory.
  - term: AUROC
    meaning: The chance that a predictor ranks a fork, or in chess a significant swap, above a place that is none. 0.5 is guessing, and 1 is perfect.
  - term: Holm's correction
    meaning: A stricter p-value that allows for the number of claims tested on one model in one study.
