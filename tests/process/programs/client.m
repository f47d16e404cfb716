% An ordinary Octave user.
a = sin((1:120)' .^ 2 * (1:120) + (1:120) .^ 3);
b = a' + 1;
printf("%.12e\n", sum(abs(a * b)(:)), sum(abs(a' * a)(:)), sum(abs(a * b(:, 1))), sum(abs(inv(a))(:)));
