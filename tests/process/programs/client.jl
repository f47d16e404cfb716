# Prints numbers that do not depend on the signs of vectors or the order of eigenvalues.
using LinearAlgebra

n = 96
for T in (Float64, ComplexF64)
    A = T[sin(i * j + i) + (T <: Complex ? cos(i + 2j^2) * im : 0) + 12(i == j) for i in 1:n, j in 1:n]
    B = T[cos(i + j^2) for i in 1:n, j in 1:n]
    S = Hermitian(A' * A)
    symmetric, general, singular = eigen(S), eigen(A), svd(A)
    for result in (
        A * B, A \ B, inv(A), cholesky(S).U, cholesky(S) \ B, A[:, 1:40] \ B,
        symmetric.values, symmetric.vectors * Diagonal(sqrt.(symmetric.values)) * symmetric.vectors',
        sort(abs.(general.values)), general.vectors * Diagonal(general.values .^ 2) / general.vectors,
        singular.S, singular.U * singular.Vt, abs.(qr(A).R),
    )
        println(sum(abs(x) * sqrt(i) for (i, x) in enumerate(result)))
    end
end
