// Does nothing, so that the bench can time the platform's start and end.
int main() { return 0; }
