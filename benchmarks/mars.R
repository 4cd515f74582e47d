# Fits MARS to the file "train", whose first column is the target. Prints the model's size in
# termwise's nodes, then its predictions for the file "test".
train <- unname(as.matrix(read.table("train")))
test <- unname(as.matrix(read.table("test")))
model <- earth::earth(train[, -1, drop = FALSE], train[, 1], degree = 2)

# A factor is a column (1 node), max(x, 0) (3) or max(x - cut, 0) (5), and brings a product.
# A term adds a coefficient and a sum, except that the intercept is one node.
kinds <- model$dirs[model$selected.terms, , drop = FALSE]
cuts <- model$cuts[model$selected.terms, , drop = FALSE]
factors <- ifelse(kinds == 2, 1, ifelse(cuts == 0 & kinds == 1, 3, 5))[kinds != 0]
size <- sum(factors + 1) + 2 * nrow(kinds) - 1
cat(size, sprintf("%.17g", predict(model, test)), sep = "\n")
